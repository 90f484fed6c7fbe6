import uuid

import django.db.models.deletion
import django.db.models.functions.text
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Connection",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=100)),
                ("kind", models.CharField(max_length=30)),
                ("address", models.TextField()),
                ("settings", models.JSONField(default=dict)),
                ("sealed_secrets", models.TextField(blank=True)),
                ("secret_sources", models.JSONField(default=dict)),
                ("groups", models.JSONField(default=list)),
                ("environment_variable", models.CharField(blank=True, max_length=120)),
                ("tested_at", models.DateTimeField(null=True)),
                ("test_error", models.TextField(blank=True)),
            ],
            options={
                "ordering": ["name"],
                "constraints": [
                    models.UniqueConstraint(
                        django.db.models.functions.text.Lower("name"), name="one_connection_per_name"
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Errand",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("sealed_job", models.TextField()),
                ("sealed_page", models.TextField()),
                ("sealed_report", models.TextField(blank=True)),
                ("heartbeat_at", models.DateTimeField(null=True)),
                ("is_done", models.BooleanField(default=False)),
                ("cancel_requested", models.BooleanField(default=False)),
                ("user", models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to=settings.AUTH_USER_MODEL)),
            ],
        ),
    ]
