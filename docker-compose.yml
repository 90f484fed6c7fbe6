# docs/deployment.md explains this file. Settings go into a file .env beside it.
name: hivehub

x-confined: &confined
  cap_drop: [ALL]
  security_opt: [no-new-privileges:true]

x-image: &image
  <<: *confined
  build:
    context: .
    args: [EXTRAS]
  init: true
  volumes:
    - home:/var/lib/hivehub
    - passwords:/srv/passwords:ro
    - lake:/srv/lake

x-client: &client
  <<: *image
  env_file:
    - path: .env
      required: false
  environment:
    DATABASE_URL: postgresql://hivehub@postgres:5432/hivehub
    HIVEHUB_DATABASE_PASSWORD_FILE: /srv/passwords/postgres
    REDIS_URL: redis://redis:6379/0
    HIVEHUB_REDIS_PASSWORD_FILE: /srv/passwords/redis
    HIVEHUB_URL: ${HIVEHUB_URL:-http://localhost:${HIVEHUB_PORT:-8000}}
    HIVEHUB_LOG_FORMAT: ${HIVEHUB_LOG_FORMAT:-json}
  depends_on:
    postgres: {condition: service_healthy}
    redis: {condition: service_healthy}

x-lasting: &lasting
  restart: unless-stopped
  logging:
    driver: local

x-checked: &checked
  interval: 30s
  timeout: 20s
  start_period: 3m
  start_interval: 3s

x-after-passwords: &after-passwords
  passwords: {condition: service_completed_successfully}

services:
  # Makes each password once, and keeps it.
  passwords:
    <<: *image
    volumes:
      - passwords:/srv/passwords
      - lake:/srv/lake
    command:
      - sh
      - -ec
      - |
        cd /srv/passwords
        umask 077
        for name in postgres redis mysql; do
          test -s $$name || python -c 'import secrets; print(secrets.token_hex(24))' > $$name
        done

  web:
    <<: [*client, *lasting]
    command: [hivehub, web, --host, 0.0.0.0, --port, "8000"]
    # Loopback, for a TLS proxy on this machine.
    ports: ["${HIVEHUB_BIND:-127.0.0.1}:${HIVEHUB_PORT:-8000}:8000"]
    healthcheck:
      <<: *checked
      test: [CMD, python, -c, "import http.client as h; c = h.HTTPConnection('127.0.0.1:8000'); c.request('GET', '/healthz'); exit(c.getresponse().status != 200)"]

  worker:
    <<: [*client, *lasting]
    command: [hivehub, worker]
    # Longer than HIVEHUB_STOP_SECONDS.
    stop_grace_period: 330s
    healthcheck:
      <<: *checked
      test: [CMD, hivehub, alive, worker]

  scheduler:
    <<: [*client, *lasting]
    command: [hivehub, scheduler]
    healthcheck:
      <<: *checked
      test: [CMD, hivehub, alive, scheduler]

  postgres:
    <<: *lasting
    image: postgres:18
    command: [postgres, -c, max_connections=300]
    environment:
      POSTGRES_USER: hivehub
      POSTGRES_DB: hivehub
      POSTGRES_PASSWORD_FILE: /srv/passwords/postgres
    volumes:
      - postgres:/var/lib/postgresql
      - passwords:/srv/passwords:ro
    shm_size: 256m
    depends_on: *after-passwords
    healthcheck:
      <<: *checked
      # Over TCP, since the server that sets up a new volume answers on its socket too.
      test: [CMD, pg_isready, --host=127.0.0.1, --port=5432, --username=hivehub]

  redis:
    <<: [*confined, *lasting]
    image: redis:8
    user: "1000:1000"
    working_dir: /tmp
    # It carries only wake-up calls, so it saves nothing.
    command:
      - sh
      - -ec
      - |
        exec redis-server - <<END
        port 6379
        bind 0.0.0.0
        save ""
        requirepass $$(cat /srv/passwords/redis)
        END
    volumes:
      - passwords:/srv/passwords:ro
    depends_on: *after-passwords
    healthcheck:
      <<: *checked
      test: [CMD-SHELL, "REDISCLI_AUTH=$$(cat /srv/passwords/redis) redis-cli -p 6379 ping | grep -qx PONG"]

  # The profile `hive` is for trying HiveHub out: MySQL, Hive, and Connections to both.
  mysql:
    <<: *lasting
    profiles: [hive]
    image: mysql:8.4
    environment:
      MYSQL_DATABASE: shop
      MYSQL_ROOT_PASSWORD_FILE: /srv/passwords/mysql
    volumes:
      - mysql:/var/lib/mysql
      - passwords:/srv/passwords:ro
    depends_on: *after-passwords
    healthcheck:
      <<: *checked
      test: [CMD, mysqladmin, ping, --host=127.0.0.1, --port=3306, --silent]

  hive:
    <<: *lasting
    profiles: [hive]
    image: apache/hive:4.0.1
    environment:
      SERVICE_NAME: hiveserver2
      # The metastore goes into the volume, and upserts need transactions.
      SERVICE_OPTS: >-
        -Dderby.system.home=/opt/hive/data/warehouse
        -Dhive.support.concurrency=true
        -Dhive.txn.manager=org.apache.hadoop.hive.ql.lockmgr.DbTxnManager
      # A file left from before a restart would keep it from starting.
      HIVESERVER2_PID_DIR: /dev/shm
    volumes:
      - warehouse:/opt/hive/data/warehouse
      - lake:/srv/lake
    depends_on: *after-passwords
    healthcheck:
      <<: *checked
      test: [CMD, bash, -c, "</dev/tcp/127.0.0.1/10000"]

  connections:
    <<: *client
    profiles: [hive]
    command:
      - sh
      - -ec
      - |
        hivehub connections add --replace storage_default file:///srv/lake
        hivehub connections add --replace hiveserver2_default hiveserver2://hive@hive:10000/default --storage storage_default
        echo "mysql://root:$$(cat /srv/passwords/mysql)@mysql:3306/shop" | hivehub connections add --replace mysql_default -
    depends_on:
      postgres: {condition: service_healthy}
      mysql: {condition: service_healthy}
      hive: {condition: service_healthy}

volumes:
  home:
  passwords:
  postgres:
  lake:
  mysql:
  warehouse:
