# Laid over docker-compose.yml, this lets workers reach Redis through TLS, on port 6380.
services:
  redis:
    command: >-
      --tls-port 6380 --tls-auth-clients no
      --tls-cert-file /tls/redis.crt --tls-key-file /tls/redis.key
    volumes: ["${REDIS_TLS_DIR:?set it to the folder of redis.crt and redis.key}:/tls:ro"]
    ports: ["6380:6380"]

  web:
    environment:
      # Without ssl_cert_reqs, Celery would accept any certificate.
      BREAKEVEN_WORKER_BROKER_URL: "rediss://worker:${REDIS_WORKER_PASSWORD:-}@\
        ${REDIS_HOST:?set it to the name in the certificate}:6380?ssl_cert_reqs=required"
