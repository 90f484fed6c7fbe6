from connections.connectors.notify.smtp import Smtp
from connections.connectors.notify.webhook import Webhook

CONNECTORS = [Smtp, Webhook]
