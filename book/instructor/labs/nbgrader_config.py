from pathlib import Path

import nbformat
from nbgrader import preprocessors

c = get_config()  # noqa: F821 (nbgrader provides it)


class RestoreRoles(preprocessors.NbGraderPreprocessor):
    """Give each given cell its part in the marking again, once, whatever was copied or deleted."""

    def preprocess(self, notebook, resources):
        name, folder = (resources["nbgrader"][key] for key in ("notebook", "assignment"))
        released = nbformat.read(Path("release", folder, f"{name}.ipynb"), 4).cells
        given = {x.metadata.nbgrader.grade_id: x for x in released if "nbgrader" in x.metadata}
        for cell in notebook.cells:
            if original := given.pop(
                cell.metadata.pop("nbgrader", {}).get("grade_id", cell.id), None
            ):
                cell.metadata.nbgrader = original.metadata.nbgrader
        if lost := [id for id, cell in given.items() if "points" not in cell.metadata.nbgrader]:
            raise ValueError(f"this is not the lab, or it has lost the cells {', '.join(lost)}")
        notebook.cells += given.values()  # A check can run last.
        return notebook, resources


c.CourseDirectory.course_id = "forward-forward"
c.Autograde.sanitize_preprocessors = [
    preprocessors.ClearOutput,
    RestoreRoles,  # nbgrader's own DeduplicateIds would stop the marking for everyone.
    preprocessors.OverwriteKernelspec,
    preprocessors.OverwriteCells,
    preprocessors.CheckCellMetadata,
]
# Or a second run would skip whoever has been marked before, and leave their old marks.
c.Autograde.force = c.GenerateFeedback.force = True
# A student's cells have no nbgrader metadata, so that they can be copied and split.
c.ClearSolutions.enforce_metadata = False
# Seconds for one cell. nbgrader's own 30 would cut short a lab's training on a busy machine.
c.Execute.timeout = 300
# On a shared server, name a folder that you and the students can all write to.
# c.Exchange.root = "/srv/nbgrader/exchange"
