// Gives mmcv's two CUDA entry points the names that they have in mmcv._ext.
#include <torch/extension.h>

using Input = const at::Tensor &;
using Output = at::Tensor &;

at::Tensor ms_deform_attn_cuda_forward(Input, Input, Input, Input, Input, int);
void ms_deform_attn_cuda_backward(Input, Input, Input, Input, Input, Input, Output, Output, Output,
                                  int);

PYBIND11_MODULE(TORCH_EXTENSION_NAME, module) {
  module.def("ms_deform_attn_forward", &ms_deform_attn_cuda_forward, py::arg("value"),
             py::arg("shapes"), py::arg("starts"), py::arg("locations"), py::arg("weights"),
             py::arg("im2col_step"));
  module.def("ms_deform_attn_backward", &ms_deform_attn_cuda_backward, py::arg("value"),
             py::arg("shapes"), py::arg("starts"), py::arg("locations"), py::arg("weights"),
             py::arg("grad_output"), py::arg("grad_value"), py::arg("grad_locations"),
             py::arg("grad_weights"), py::arg("im2col_step"));
}
