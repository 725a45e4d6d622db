"""Build the lecture decks."""

import argparse
from pathlib import Path

from book._tools.slides.decks import SOURCE_DIRECTORY, write_decks


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m book._tools.slides", description=__doc__)
    parser.add_argument("output_directory", type=Path)
    output_directory = parser.parse_args().output_directory
    write_decks(SOURCE_DIRECTORY, output_directory)
    print(f"The slides are in {output_directory}")


if __name__ == "__main__":
    main()
