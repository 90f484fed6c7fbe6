FROM python:3.14-slim-trixie AS build
# The libraries for Kerberos and LDAP have no wheels.
RUN apt-get update && apt-get install -y --no-install-recommends gcc libc6-dev libkrb5-dev libldap-dev libsasl2-dev
WORKDIR /src
COPY requirements.lock requirements-compiled.lock ./
RUN python -m venv /opt/hivehub && /opt/hivehub/bin/pip install -r requirements.lock -r requirements-compiled.lock
COPY . .
ARG EXTRAS=kerberos,ldap
RUN /opt/hivehub/bin/pip install ".[$EXTRAS]"

FROM python:3.14-slim-trixie
# A new volume takes its owner from the folder that it covers. Apache's Hive image has the same user id.
RUN apt-get update && apt-get install -y --no-install-recommends krb5-user libldap2 libsasl2-2 libltdl7 \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 1000 --user-group --create-home hivehub \
    && install -d -o hivehub -g hivehub -m 700 /var/lib/hivehub \
    && install -d -o hivehub -g hivehub /srv/passwords /srv/lake
COPY --from=build /opt/hivehub /opt/hivehub
ENV PATH=/opt/hivehub/bin:$PATH HIVEHUB_HOME=/var/lib/hivehub
USER 1000:1000
WORKDIR /home/hivehub
EXPOSE 8000
CMD ["hivehub", "web", "--host", "0.0.0.0", "--port", "8000"]
