"""`fleet migrate`: Django's command, with a backup before it changes a database that is in use."""

from typing import Any

from django.conf import settings
from django.core.management.base import CommandError
from django.core.management.commands import migrate
from django.db import connection
from django.db.migrations.recorder import MigrationRecorder
from django.utils.translation import gettext as _

from agents_app.backups.create import make_backup
from agents_app.backups.retention import BackupKind
from agents_app.crew.missing import database_fault
from agents_app.management.base import BAD_INPUT
from agents_app.system.text import Refusal
from agents_app.workspace.locale import owners_locale


class Command(migrate.Command):
    has_begun = False

    @owners_locale()
    def handle(self, *arguments: Any, **options: Any) -> None:
        if fault := database_fault():  # New tables would hide that the old ones are gone.
            raise CommandError(fault, returncode=BAD_INPUT)
        super().handle(*arguments, **options)

    def migration_progress_callback(self, action: str, *arguments: Any, **options: Any) -> None:
        if action in ("apply_start", "unapply_start") and not self.has_begun:
            self.has_begun = True
            applied = MigrationRecorder(connection).applied_migrations()
            if settings.FLEET_KEEP_BACKUPS and any(app == "agents_app" for app, _name in applied):
                self._back_up()
        super().migration_progress_callback(action, *arguments, **options)

    def _back_up(self) -> None:
        try:
            made = make_backup(BackupKind.MIGRATION)
        except Refusal as refusal:
            raise CommandError(
                _(
                    "The database needs a migration, and was left as it is. {refusal} Mend "
                    "that, or set FLEET_KEEP_BACKUPS=0 for one command to go on without a "
                    "backup."
                ).format(refusal=refusal)
            ) from None
        if self.verbosity:
            self.stdout.write("  " + _("Backed up to {path}").format(path=made.path))
