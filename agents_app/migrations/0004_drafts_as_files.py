"""Joins the pieces of text that a killed run has left as events."""

from django.apps.registry import Apps
from django.db import migrations, models
from django.db.backends.base.schema import BaseDatabaseSchemaEditor


def join_pieces(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    drafts = apps.get_model("agents_app", "Event").objects.filter(kind="draft")
    for job in set(drafts.values_list("job", flat=True)):
        pieces = list(drafts.filter(job=job).order_by("number"))
        text = "".join(piece.text for piece in pieces)
        drafts.filter(pk=pieces[-1].pk).update(kind="text", text=text)
        drafts.filter(job=job).delete()


class Migration(migrations.Migration):
    dependencies = [("agents_app", "0003_search_index")]
    operations = [
        migrations.AlterField(
            model_name="event",
            name="kind",
            field=models.CharField(
                choices=[
                    ("owner", "Owner"),
                    ("text", "Text"),
                    ("call", "Call"),
                    ("output", "Output"),
                    ("asked", "Asked"),
                    ("notice", "Notice"),
                    ("links", "Links"),
                    ("remark", "Fleet's own word"),
                ],
                max_length=20,
            ),
        ),
        migrations.RunPython(join_pieces, migrations.RunPython.noop),
    ]
