from django.contrib.auth.forms import UserCreationForm

from accounts.models import Role, User


class AdminForm(UserCreationForm):
    class Meta:
        model = User
        fields = ["username"]
        help_texts = {"username": ""}

    def save(self, commit: bool = True) -> User:
        self.instance.role, self.instance.is_superuser = Role.ADMIN, True
        return super().save(commit)
