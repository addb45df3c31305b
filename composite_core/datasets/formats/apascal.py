"""aPascal (Farhadi et al., 2009): a line is a file, a class, a box and a flag per attribute."""

from pathlib import Path

from composite_core.datasets.draft import Draft, Rows
from composite_core.datasets.formats.files import read_lines
from composite_core.datasets.formats.format import Format, named, split_in_name
from composite_core.datasets.options import ImportOptions


def read(files: list[Path], options: ImportOptions) -> Draft:
    rows = Rows()
    for path in files:
        names = [name for _, name in read_lines(path.with_name("attribute_names.txt"))]
        images: dict[str, int] = {}
        for where, line in read_lines(path):
            try:
                file, name, xmin, ymin, xmax, ymax, *flags = line.split()
                box = float(xmin) - 1, float(ymin) - 1, float(xmax), float(ymax)
                present = [word for word, flag in zip(names, flags, strict=True) if int(flag) > 0]
            except ValueError:
                why = f"Expected a file, a class, 4 numbers and {len(names)} flags."
                rows.unusable_region(where, why)
                continue
            if file not in images:
                images[file] = rows.image(path, file, file, split=split_in_name(path.stem))
            region = rows.region(where, images[file], name, box)
            # An object with no flag set was never labelled.
            rows.attributes(region, present or names, "yes" if present else "unknown")
    return rows.draft()


FORMAT = Format(
    "apascal",
    named(r"apascal_(train|test)\.txt"),
    read,
    boxes_upright=False,
    label_folder="attribute_data",
    includes="voc",
    companions=r"(attribute|class)_names\.txt|ImageSets/.*",
)
