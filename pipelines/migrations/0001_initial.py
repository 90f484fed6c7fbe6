import uuid

import django.db.models.deletion
import django.db.models.functions.text
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models

import pipelines.models.lineage


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("connections", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Chore",
            fields=[
                ("name", models.CharField(max_length=20, primary_key=True, serialize=False)),
                ("due_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("done_at", models.DateTimeField(null=True)),
                ("position", models.BigIntegerField(default=0)),
                ("error", models.TextField(blank=True)),
            ],
        ),
        migrations.CreateModel(
            name="Heartbeat",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=120, unique=True)),
                ("seen_at", models.DateTimeField()),
            ],
        ),
        migrations.CreateModel(
            name="Installation",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=20)),
                ("sealed_key_check", models.TextField(blank=True)),
                ("restored_from", models.DateTimeField(null=True)),
                ("paused_pipelines", models.JSONField(default=list)),
            ],
        ),
        migrations.CreateModel(
            name="Pipeline",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=100)),
                ("is_paused", models.BooleanField(default=False)),
                ("next_run_at", models.DateTimeField(db_index=True, null=True)),
                ("repository", models.CharField(blank=True, max_length=300)),
                ("file", models.TextField(blank=True)),
                ("is_read_only", models.BooleanField(default=False)),
                ("is_edited_since_applied", models.BooleanField(default=False)),
                ("connections", models.ManyToManyField(related_name="pipelines", to="connections.connection")),
            ],
            options={
                "ordering": ["name"],
            },
        ),
        migrations.CreateModel(
            name="Pool",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=100, unique=True)),
                ("slots", models.PositiveIntegerField()),
            ],
            options={
                "ordering": ["name"],
            },
        ),
        migrations.CreateModel(
            name="Process",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=300)),
                ("role", models.TextField()),
                ("version", models.CharField(max_length=50)),
                ("key_fingerprints", models.JSONField()),
                ("started_at", models.DateTimeField()),
                ("seen_at", models.DateTimeField()),
            ],
            options={
                "ordering": ["role", "name"],
            },
        ),
        migrations.CreateModel(
            name="Variable",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=100, unique=True)),
                ("sealed_value", models.TextField()),
                ("is_secret", models.BooleanField(default=False)),
                ("source", models.TextField(blank=True)),
            ],
            options={
                "ordering": ["name"],
            },
        ),
        migrations.CreateModel(
            name="ConsoleQuery",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("connection", models.CharField(max_length=100)),
                ("database", models.TextField(blank=True)),
                ("sql", models.TextField()),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("user", models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to=settings.AUTH_USER_MODEL)),
            ],
            options={
                "ordering": ["-id"],
            },
        ),
        migrations.CreateModel(
            name="Tally",
            fields=[
                (
                    "pipeline",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        serialize=False,
                        to="pipelines.pipeline",
                    ),
                ),
                ("succeeded", models.BigIntegerField(db_default=0)),
                ("failed", models.BigIntegerField(db_default=0)),
                ("cancelled", models.BigIntegerField(db_default=0)),
                ("needs_attention", models.BigIntegerField(db_default=0)),
                ("seconds", models.FloatField(db_default=0)),
                ("rows_written", models.BigIntegerField(db_default=0)),
                ("failed_attempts", models.BigIntegerField(db_default=0)),
                ("last_status", models.CharField(db_default="", max_length=20)),
                ("last_success", models.FloatField(db_default=0)),
            ],
        ),
        migrations.CreateModel(
            name="Backfill",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("first_day", models.DateField()),
                ("last_day", models.DateField()),
                ("parallel", models.PositiveIntegerField()),
                (
                    "pipeline",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="backfills", to="pipelines.pipeline"
                    ),
                ),
            ],
            options={
                "ordering": ["-id"],
            },
        ),
        migrations.CreateModel(
            name="PipelineVersion",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("number", models.PositiveIntegerField()),
                ("content", models.TextField()),
                ("variables", models.TextField(default="{}")),
                ("note", models.TextField(blank=True)),
                ("author", models.CharField(max_length=150)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "pipeline",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="versions", to="pipelines.pipeline"
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="pipeline",
            name="current",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="pipelines.pipelineversion",
            ),
        ),
        migrations.CreateModel(
            name="PastRun",
            fields=[
                ("id", models.BigIntegerField(primary_key=True, serialize=False)),
                (
                    "trigger",
                    models.CharField(
                        choices=[
                            ("manual", "By hand"),
                            ("schedule", "Schedule"),
                            ("backfill", "Backfill"),
                            ("pipeline", "Another Pipeline"),
                        ],
                        max_length=20,
                    ),
                ),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("queued", "Queued"),
                            ("running", "Running"),
                            ("waiting", "Waiting"),
                            ("succeeded", "Succeeded"),
                            ("failed", "Failed"),
                            ("cancelled", "Cancelled"),
                            ("skipped", "Skipped"),
                            ("needs_attention", "Needs attention"),
                        ],
                        max_length=20,
                    ),
                ),
                ("interval_start", models.DateTimeField()),
                ("other_steps", models.JSONField()),
                (
                    "pipeline",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="past_runs",
                        to="pipelines.pipeline",
                    ),
                ),
                (
                    "version",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="pipelines.pipelineversion"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Draft",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("content", models.TextField()),
                ("changed_at", models.DateTimeField(auto_now=True)),
                ("user", models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to=settings.AUTH_USER_MODEL)),
                (
                    "base",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.CASCADE, to="pipelines.pipelineversion"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Attempt",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("queued", "Queued"),
                            ("running", "Running"),
                            ("waiting", "Waiting"),
                            ("succeeded", "Succeeded"),
                            ("failed", "Failed"),
                            ("cancelled", "Cancelled"),
                            ("skipped", "Skipped"),
                            ("needs_attention", "Needs attention"),
                        ],
                        max_length=20,
                    ),
                ),
                ("started_at", models.DateTimeField(null=True)),
                ("ended_at", models.DateTimeField(null=True)),
                ("error", models.TextField(blank=True)),
                ("number", models.PositiveIntegerField()),
                ("worker", models.CharField(max_length=200)),
                ("heartbeat_at", models.DateTimeField()),
                ("resumed_at", models.DateTimeField()),
                ("phase", models.CharField(blank=True, max_length=200)),
                ("rows_expected", models.BigIntegerField(null=True)),
                ("rows_read", models.BigIntegerField(null=True)),
                ("rows_written", models.BigIntegerField(null=True)),
                ("rows_verified", models.BigIntegerField(null=True)),
                ("dead_connection", models.CharField(blank=True, max_length=100)),
                ("published_table", models.CharField(blank=True, max_length=300)),
                ("notices", models.JSONField(default=list)),
                ("packed_result", models.TextField(blank=True)),
                ("is_traced", models.BooleanField(default=False)),
                (
                    "version",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="pipelines.pipelineversion"
                    ),
                ),
            ],
            options={
                "ordering": ["number"],
            },
        ),
        migrations.CreateModel(
            name="Run",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("queued", "Queued"),
                            ("running", "Running"),
                            ("waiting", "Waiting"),
                            ("succeeded", "Succeeded"),
                            ("failed", "Failed"),
                            ("cancelled", "Cancelled"),
                            ("skipped", "Skipped"),
                            ("needs_attention", "Needs attention"),
                        ],
                        max_length=20,
                    ),
                ),
                ("started_at", models.DateTimeField(null=True)),
                ("ended_at", models.DateTimeField(null=True)),
                ("error", models.TextField(blank=True)),
                (
                    "trigger",
                    models.CharField(
                        choices=[
                            ("manual", "By hand"),
                            ("schedule", "Schedule"),
                            ("backfill", "Backfill"),
                            ("pipeline", "Another Pipeline"),
                        ],
                        max_length=20,
                    ),
                ),
                ("started_by", models.CharField(blank=True, max_length=150)),
                ("params", models.JSONField(default=dict)),
                ("interval_start", models.DateTimeField()),
                ("interval_end", models.DateTimeField()),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("held_for", models.TextField(blank=True)),
                ("is_late", models.BooleanField(default=False)),
                ("cancel_requested", models.BooleanField(default=False)),
                (
                    "backfill",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="runs",
                        to="pipelines.backfill",
                    ),
                ),
                (
                    "caller",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="called_runs",
                        to="pipelines.attempt",
                    ),
                ),
                (
                    "pipeline",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="runs", to="pipelines.pipeline"
                    ),
                ),
                (
                    "version",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="pipelines.pipelineversion"
                    ),
                ),
            ],
            options={
                "ordering": ["-id"],
            },
        ),
        migrations.CreateModel(
            name="LogChunk",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("is_statement", models.BooleanField(default=False)),
                ("text", models.TextField()),
                (
                    "attempt",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="chunks", to="pipelines.attempt"
                    ),
                ),
                (
                    "run",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="chunks",
                        to="pipelines.run",
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="Alert",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("event", models.CharField(max_length=20)),
                ("recipient", models.CharField(max_length=320)),
                ("connection", models.CharField(blank=True, max_length=100)),
                ("subject", models.TextField()),
                ("body", models.TextField()),
                ("dead_connection", models.CharField(blank=True, db_index=True, max_length=100)),
                ("is_open", models.BooleanField(db_index=True)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("send_at", models.DateTimeField(db_index=True, null=True)),
                ("tries", models.PositiveIntegerField(default=0)),
                ("error", models.TextField(blank=True)),
                (
                    "run",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="alerts", to="pipelines.run"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Seat",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("connection", models.CharField(db_index=True, max_length=100)),
                ("count", models.PositiveIntegerField()),
                ("attempt", models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="pipelines.attempt")),
            ],
        ),
        migrations.CreateModel(
            name="StepRun",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("queued", "Queued"),
                            ("running", "Running"),
                            ("waiting", "Waiting"),
                            ("succeeded", "Succeeded"),
                            ("failed", "Failed"),
                            ("cancelled", "Cancelled"),
                            ("skipped", "Skipped"),
                            ("needs_attention", "Needs attention"),
                        ],
                        max_length=20,
                    ),
                ),
                ("started_at", models.DateTimeField(null=True)),
                ("ended_at", models.DateTimeField(null=True)),
                ("error", models.TextField(blank=True)),
                ("name", models.CharField(max_length=100)),
                ("key", models.CharField(blank=True, max_length=200)),
                ("packed_item", models.TextField(blank=True)),
                (
                    "waits_for",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("steps", "earlier Steps"),
                            ("turn", "its turn among the items"),
                            ("pool", "a slot in its pool"),
                            ("time", "its next try"),
                            ("items", "its items"),
                        ],
                        max_length=10,
                    ),
                ),
                ("note", models.TextField(blank=True)),
                ("due_at", models.DateTimeField(null=True)),
                ("queue", models.CharField(max_length=100)),
                ("pool", models.CharField(blank=True, max_length=100)),
                ("priority", models.IntegerField(default=0)),
                ("is_looking_again", models.BooleanField(default=False)),
                ("is_blocked", models.BooleanField(default=False)),
                ("failures", models.PositiveIntegerField(default=0)),
                ("interruptions", models.PositiveIntegerField(default=0)),
                ("handover", models.TextField(blank=True)),
                ("is_undoing", models.BooleanField(default=False)),
                (
                    "attempt",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="pipelines.attempt",
                    ),
                ),
                (
                    "parent",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="items",
                        to="pipelines.steprun",
                    ),
                ),
                (
                    "run",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="step_runs", to="pipelines.run"
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="Load",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("step", models.CharField(max_length=310)),
                ("at", models.DateTimeField()),
                (
                    "how",
                    models.CharField(
                        choices=[
                            ("replace", "Replaced"),
                            ("partitions", "Replaced partitions"),
                            ("append", "Appended"),
                            ("upsert", "Upserted"),
                            ("change", "Changed"),
                            ("undo", "Undid a replace"),
                        ],
                        max_length=10,
                    ),
                ),
                ("rows", models.BigIntegerField(null=True)),
                ("total", models.BigIntegerField(null=True)),
                ("usual_rows", models.BigIntegerField(null=True)),
                ("is_flagged", models.BooleanField(default=False)),
                ("accepted_by", models.CharField(blank=True, max_length=150)),
                (
                    "pipeline",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="loads",
                        to="pipelines.pipeline",
                    ),
                ),
                (
                    "run",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="loads",
                        to="pipelines.run",
                    ),
                ),
                (
                    "step_run",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="loads",
                        to="pipelines.steprun",
                    ),
                ),
            ],
            options={
                "ordering": ["-at", "-id"],
            },
        ),
        migrations.AddField(
            model_name="attempt",
            name="step_run",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="attempts", to="pipelines.steprun"
            ),
        ),
        migrations.CreateModel(
            name="Table",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=300)),
                (
                    "connection",
                    models.ForeignKey(
                        on_delete=pipelines.models.lineage.pass_to_twin,
                        related_name="tables",
                        to="connections.connection",
                    ),
                ),
                (
                    "last_load",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="+", to="pipelines.load"
                    ),
                ),
            ],
            options={
                "ordering": ["name", "id"],
            },
        ),
        migrations.AddField(
            model_name="load",
            name="table",
            field=models.ForeignKey(
                db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name="loads", to="pipelines.table"
            ),
        ),
        migrations.CreateModel(
            name="Link",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("step", models.CharField(max_length=100)),
                ("is_feed", models.BooleanField()),
                ("ends", models.JSONField(default=list)),
                ("ran_at", models.DateTimeField(null=True)),
                (
                    "pipeline",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="links", to="pipelines.pipeline"
                    ),
                ),
                (
                    "table",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="links", to="pipelines.table"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Target",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("identity", models.TextField(unique=True)),
                ("sealed_intent", models.TextField(blank=True)),
                ("replaced_from", models.JSONField(default=list)),
                ("shards", models.JSONField(default=dict)),
                ("undoable_until", models.DateTimeField(null=True)),
                ("switches", models.TextField(blank=True)),
                (
                    "holder",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="targets",
                        to="pipelines.steprun",
                    ),
                ),
                (
                    "undoable",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="undoable_targets",
                        to="pipelines.steprun",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Leftover",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("uri", models.TextField(db_index=True)),
                ("partition", models.JSONField(default=dict)),
                ("keep_until", models.DateTimeField()),
                ("error", models.TextField(blank=True)),
                (
                    "attempt",
                    models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, to="pipelines.attempt"),
                ),
                (
                    "connection",
                    models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="connections.connection"),
                ),
                (
                    "target",
                    models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, to="pipelines.target"),
                ),
            ],
        ),
        migrations.CreateModel(
            name="TracedVersion",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "pipeline",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE, related_name="traced", to="pipelines.pipeline"
                    ),
                ),
                (
                    "version",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="traced",
                        to="pipelines.pipelineversion",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="TriggerKey",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("key", models.CharField(max_length=200)),
                ("digest", models.CharField(max_length=64)),
                (
                    "pipeline",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="pipelines.pipeline"
                    ),
                ),
                (
                    "run",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="pipelines.run"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Watermark",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("source", models.TextField()),
                ("column", models.TextField()),
                ("scope", models.CharField(max_length=64)),
                ("step", models.CharField(max_length=310)),
                ("is_for_append", models.BooleanField()),
                ("facts", models.JSONField(default=dict)),
                ("rows", models.BinaryField(default=b"")),
                ("doubt", models.TextField(blank=True)),
                ("is_blocked", models.BooleanField(default=False)),
                ("is_pending", models.BooleanField(default=False)),
                ("moved_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "pipeline",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="watermarks",
                        to="pipelines.pipeline",
                    ),
                ),
                (
                    "supersedes",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="pipelines.watermark",
                    ),
                ),
                (
                    "target",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="watermarks", to="pipelines.target"
                    ),
                ),
            ],
            options={
                "ordering": ["step", "source"],
            },
        ),
        migrations.AddConstraint(
            model_name="pipelineversion",
            constraint=models.UniqueConstraint(fields=("pipeline", "number"), name="one_version_per_number"),
        ),
        migrations.AddConstraint(
            model_name="pipeline",
            constraint=models.UniqueConstraint(
                django.db.models.functions.text.Lower("name"), name="one_pipeline_per_name"
            ),
        ),
        migrations.AddIndex(
            model_name="pastrun",
            index=models.Index(fields=["pipeline", "interval_start"], name="pipelines_p_pipelin_5853bf_idx"),
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(fields=["status", "pipeline"], name="pipelines_r_status_6a7e64_idx"),
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(fields=["status", "id"], name="pipelines_r_status_b8a9ee_idx"),
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(fields=["trigger", "id"], name="pipelines_r_trigger_db5054_idx"),
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(fields=["pipeline", "interval_start"], name="pipelines_r_pipelin_316d69_idx"),
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(fields=["created_at", "status", "pipeline"], name="pipelines_r_created_24c471_idx"),
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(fields=["status", "created_at"], name="pipelines_r_status_ab5219_idx"),
        ),
        migrations.AddConstraint(
            model_name="run",
            constraint=models.UniqueConstraint(
                condition=models.Q(("trigger", "schedule")),
                fields=("pipeline", "interval_end"),
                name="one_run_per_tick",
            ),
        ),
        migrations.AddIndex(
            model_name="logchunk",
            index=models.Index(fields=["run", "is_statement", "id"], name="pipelines_l_run_id_9b2659_idx"),
        ),
        migrations.AddIndex(
            model_name="steprun",
            index=models.Index(
                fields=["status", "queue", "-priority", "is_looking_again", "id"], name="pipelines_s_status_334d06_idx"
            ),
        ),
        migrations.AddIndex(
            model_name="steprun",
            index=models.Index(fields=["status", "waits_for", "due_at"], name="pipelines_s_status_437711_idx"),
        ),
        migrations.AddIndex(
            model_name="steprun",
            index=models.Index(
                fields=["pool", "status", "waits_for", "-priority", "id"], name="pipelines_s_pool_17b905_idx"
            ),
        ),
        migrations.AddIndex(
            model_name="steprun",
            index=models.Index(fields=["parent", "status", "waits_for"], name="pipelines_s_parent__435e63_idx"),
        ),
        migrations.AddIndex(
            model_name="steprun",
            index=models.Index(fields=["run", "status"], name="pipelines_s_run_id_64e241_idx"),
        ),
        migrations.AddIndex(
            model_name="steprun",
            index=models.Index(fields=["run", "key"], name="pipelines_s_run_id_7e263b_idx"),
        ),
        migrations.AddConstraint(
            model_name="steprun",
            constraint=models.UniqueConstraint(fields=("run", "name", "key"), name="one_step_run_per_key"),
        ),
        migrations.AddIndex(
            model_name="attempt",
            index=models.Index(fields=["status", "heartbeat_at"], name="pipelines_a_status_d3393f_idx"),
        ),
        migrations.AddIndex(
            model_name="attempt",
            index=models.Index(condition=models.Q(("is_traced", False)), fields=["ended_at"], name="attempts_to_trace"),
        ),
        migrations.AddConstraint(
            model_name="attempt",
            constraint=models.UniqueConstraint(fields=("step_run", "number"), name="one_attempt_per_number"),
        ),
        migrations.AddConstraint(
            model_name="attempt",
            constraint=models.UniqueConstraint(
                condition=models.Q(("ended_at", None)), fields=("step_run",), name="one_open_attempt_per_step_run"
            ),
        ),
        migrations.AddConstraint(
            model_name="table",
            constraint=models.UniqueConstraint(fields=("name", "connection"), name="one_table_per_name"),
        ),
        migrations.AddIndex(
            model_name="load",
            index=models.Index(fields=["table", "at"], name="pipelines_l_table_i_6fdf36_idx"),
        ),
        migrations.AddIndex(
            model_name="load",
            index=models.Index(condition=models.Q(("is_flagged", True)), fields=["at"], name="flagged_loads"),
        ),
        migrations.AddConstraint(
            model_name="link",
            constraint=models.UniqueConstraint(
                fields=("table", "is_feed", "pipeline", "step"), name="one_link_per_step"
            ),
        ),
        migrations.AddConstraint(
            model_name="triggerkey",
            constraint=models.UniqueConstraint(fields=("pipeline", "key"), name="one_run_per_trigger_key"),
        ),
    ]
