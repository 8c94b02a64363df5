"""Has each database keep a trigram index of the search entries' words."""

from django.apps.registry import Apps
from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor

TABLE = "agents_app_searchentry"
ADD_NEW = "INSERT INTO search_trigrams (rowid, words) VALUES (new.id, new.words);"
DROP_OLD = (
    "INSERT INTO search_trigrams (search_trigrams, rowid, words) "
    "VALUES ('delete', old.id, old.words);"
)
FORWARDS = {
    "sqlite": [
        f"CREATE VIRTUAL TABLE search_trigrams USING fts5(words, content={TABLE}, "
        "content_rowid=id, tokenize='trigram case_sensitive 1', detail=none, columnsize=0)",
        "CREATE VIRTUAL TABLE search_trigram_list USING fts5vocab(search_trigrams, instance)",
        f"CREATE TRIGGER search_insert AFTER INSERT ON {TABLE} BEGIN {ADD_NEW} END",
        f"CREATE TRIGGER search_delete AFTER DELETE ON {TABLE} BEGIN {DROP_OLD} END",
        f"CREATE TRIGGER search_update AFTER UPDATE ON {TABLE} BEGIN {DROP_OLD} {ADD_NEW} END",
        "INSERT INTO search_trigrams (search_trigrams) VALUES ('rebuild')",
    ],
    "postgresql": [
        "CREATE EXTENSION IF NOT EXISTS pg_trgm",
        # Each search reads the whole pending list, and the writer that fills it has to merge it.
        f"CREATE INDEX search_trigrams ON {TABLE} USING gin (words gin_trgm_ops) "
        "WITH (gin_pending_list_limit = 512)",
    ],
}
BACKWARDS = {
    "sqlite": [
        *(f"DROP TRIGGER search_{verb}" for verb in ("insert", "delete", "update")),
        "DROP TABLE search_trigram_list",
        "DROP TABLE search_trigrams",
    ],
    "postgresql": ["DROP INDEX search_trigrams"],
}


def add_index(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    for statement in FORWARDS[editor.connection.vendor]:
        editor.execute(statement)


def drop_index(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    for statement in BACKWARDS[editor.connection.vendor]:
        editor.execute(statement)


class Migration(migrations.Migration):
    dependencies = [("agents_app", "0002_a_year_of_use")]
    operations = [migrations.RunPython(add_index, drop_index)]
