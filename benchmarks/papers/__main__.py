"""Print both papers' tables as Markdown, with the published figures beside ours.

    python -m benchmarks.papers CORPUS FOLDER

Each finished fit is kept in FOLDER, so a stopped run resumes. Shipped models are scored again when they
change. Use a new folder after a change to the networks or to how they are trained.
"""

import argparse
from pathlib import Path

from lncsift.models.keras_backend import start_tensorflow


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpus", type=Path, help="holds SET/{train,valid,test}.{coding,lncrna}.fa.xz")
    parser.add_argument("folder", type=Path, help="where results are kept")
    parser.add_argument("--paper", choices=("mdeep", "hdeep"), help="default: both")
    arguments = parser.parse_args()

    start_tensorflow("cpu")
    from benchmarks.papers import hdeep, mdeep
    from benchmarks.papers.study import Study

    study = Study(arguments.corpus, arguments.folder)
    for name, tables in (("mdeep", mdeep.tables), ("hdeep", hdeep.tables)):
        if arguments.paper in (None, name):
            for table in tables(study):
                print(table, end="\n\n", flush=True)


if __name__ == "__main__":
    main()
