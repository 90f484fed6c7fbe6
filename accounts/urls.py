from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.views import LogoutView
from django.urls import path

from accounts.access import viewers
from accounts.views import auditing, managing, own, signing_in

urlpatterns = [
    path("sign-in/", signing_in.SignIn.as_view(), name="sign-in"),
    path("sign-in/oidc/", signing_in.by_provider, name="oidc"),
    path("sign-in/oidc/return/", signing_in.by_provider, {"is_back": True}, name="oidc-return"),
    path("sign-out/", login_not_required(LogoutView.as_view()), name="sign-out"),
    path("first-admin/<token>/", signing_in.create_first_admin, name="first-admin"),
    path("password/<uidb64>/<token>/", signing_in.ChoosePassword.as_view(), name="password-reset"),
    path("account/", viewers(own.account), name="account"),
    path("account/password/", viewers(own.change_password), name="account-password"),
    path("account/tokens/", viewers(own.create_token), name="token-add"),
    path("account/tokens/<int:id>/revoke/", viewers(own.revoke_token), name="token-revoke"),
    path("people/", managing.user_list, name="users"),
    path("people/new/", managing.add_user, name="user-add"),
    path("people/<int:id>/", managing.edit_user, name="user"),
    path("people/groups/", managing.groups, name="groups"),
    path("people/audit/", auditing.audit_log, name="audit"),
]
