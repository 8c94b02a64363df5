"""A restore puts Fleet back in time, but not its ERP: a quote's number is never given twice."""

import shutil

from django.conf import settings
from django.utils.translation import gettext as _

from agents_app.backups.registry import Part, Restoration, register_part


@register_part
class ErpFolder(Part):
    def settle(self, restoration: Restoration) -> None:
        folder = settings.FLEET_HOME / "erp"
        homes = restoration.replaced_homes
        quotes = {path.name: path for home in homes for path in sorted(home.glob("erp/Q-*"))}
        later = [path for path in quotes.values() if not (folder / path.name).exists()]
        for path in later:
            folder.mkdir(exist_ok=True)
            shutil.copy2(path, folder)
        if later:
            note = _("What was written after the backup stays in erp/: {numbers}.")
            restoration.notes.append(note.format(numbers=", ".join(path.stem for path in later)))
