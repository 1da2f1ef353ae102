"""The packages import each other in the one direction that docs/architecture.md gives."""

import ast
import re

from tests.helpers import REPOSITORY

PACKAGE = REPOSITORY / 'rvos_mm'


def test_imports_point_one_way():
    page = (REPOSITORY / 'docs/architecture.md').read_text()
    order = re.findall(r'^\| `(\w+)(?:/|\.py)` \|', page, re.MULTILINE)
    folders = {path.parent.name for path in PACKAGE.glob('*/__init__.py')}
    assert folders <= set(order)

    upwards = set()
    for path in PACKAGE.rglob('*.py'):
        own = path.relative_to(PACKAGE).parts[0].removesuffix('.py')
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.ImportFrom) and (node.module or '').startswith('rvos_mm.'):
                other = node.module.split('.')[1]
                if own in order and other in order[: order.index(own)]:
                    upwards.add(f'{path.relative_to(PACKAGE)} imports {other}')
    assert not upwards
