"""List the configs, with the papers' figures and where the released weights are."""

import argparse

from rvos_mm.shipped import CONFIG_DIR, shipped_configs


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument('--all', action='store_true', help='also the configs without figures')


def run(args: argparse.Namespace) -> None:
    import yaml

    print("All figures are the papers', in percent. None was measured with this package.")
    others = set(shipped_configs())
    for path in sorted(CONFIG_DIR.glob('*/metafile.yml')):
        index = yaml.safe_load(path.read_bytes())
        (collection,) = index['Collections']
        print(f'\n{collection["Name"]}: {collection["Paper"]["Title"]}')
        print(f'Released weights: {collection["Metadata"]["Released weights"]}')
        for model in index['Models']:
            others.discard(model['Name'])
            (result,) = model['Results']
            figures = ', '.join(f'{name} {value}' for name, value in result['Metrics'].items())
            print(f"  {model['Name']:38}{result['Dataset']:17}paper's {figures}")
            if 'Weights' in model:
                print(f'  {"":38}{model["Weights"]}')
    if args.all:
        print('\nOther configs:', *sorted(others), sep='\n  ')
    else:
        print(f'\n--all lists {len(others)} more configs.')
