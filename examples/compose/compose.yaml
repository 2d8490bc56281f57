# bida beside a PHP site. In this folder, run:
#
#   echo "BIDA_TOKEN=$(openssl rand -hex 24)" > .env
#   echo "OPS_TOKEN=$(openssl rand -hex 24)" >> .env
#   docker compose up --build
#
# The site is then at http://127.0.0.1:8080/, and bida's console at http://127.0.0.1:8740/.
services:
  bida:
    build: ../..
    restart: unless-stopped
    read_only: true
    stop_grace_period: 45s
    environment:
      BIDA_SET_TOKENS: |
        - {name: site, token: "${BIDA_TOKEN:?}", role: app}
        - {name: ops, token: "${OPS_TOKEN:?}", role: operator}
      # This only prints each text, in `docker compose logs bida`. Put your vendor here.
      BIDA_SET_PROVIDERS: '[{type: print}]'
      # To outlive the machine, a backup must be in a bucket.
      BIDA_SET_BACKUP: '{to: /var/lib/bida-backups}'
      BIDA_SET_LOG_FORMAT: json
    ports: ['127.0.0.1:8740:8740']
    volumes:
      - store:/var/lib/bida
      - backups:/var/lib/bida-backups

  site:
    image: php:8.3-apache
    depends_on:
      bida: { condition: service_healthy }
    environment:
      BIDA_URL: http://bida:8740
      BIDA_TOKEN: ${BIDA_TOKEN:?}
      BIDA_CLIENT: /opt/bida-client
    ports: ['127.0.0.1:8080:80']
    volumes:
      - ./site:/var/www/html:ro
      - ../../clients/php:/opt/bida-client:ro

volumes:
  store:
  backups:
