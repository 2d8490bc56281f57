# The settings of bida. Remove the "#" before those that you need, and then run
# "systemctl restart bida". For tokens, providers and alerts, "systemctl reload bida" is enough.
#
# A value such as "${SHOP_TOKEN}" is a variable from /etc/bida/environment, which has lines such as
# SHOP_TOKEN=... Make a token with: openssl rand -hex 24
#
# Every setting is in the manual: share/doc/bida/docs/settings.md, under /usr or /usr/local.

# The API and the console. Any address but loopback needs tokens.
listen: 127.0.0.1:8740

# For several nodes: mysql://user:password@host/database, or postgres://...
store: sqlite:/var/lib/bida/bida.db

# Without this, the service keeps a daily backup on the same machine, in /var/lib/bida-backups.
#backup:
#  to: s3://my-backups/bida
#  endpoint: https://oss-cn-hangzhou.aliyuncs.com
#  region: cn-hangzhou
#  access_key: "${BACKUP_KEY_ID}"
#  secret_key: "${BACKUP_KEY_SECRET}"

# How long finished work is kept. What has failed stays until someone deals with it.
retention: 30d

# With no tokens, any user of this machine may do anything.
#tokens:
#  - {name: website, token: "${SHOP_TOKEN}", role: app}
#  - {name: support, token: "${SUPPORT_TOKEN}", role: admin}
#  - {name: operations, token: "${OPERATOR_TOKEN}", role: operator}

# Until you set a provider, SMS and e-mails are refused with "no_provider".
providers:
#  - name: main
#    type: aliyun
#    access_key_id: "${ALIYUN_KEY_ID}"
#    access_key_secret: "${ALIYUN_KEY_SECRET}"
#    sign_name: Your shop
#  - {name: spare, type: http, url: "https://gateway.example/send"}

# A queue needs an entry only to be pushed to your site, or to have limits.
#queues:
#  - {name: orders, url: "http://127.0.0.1:8080/jobs.php", secret: "${ORDERS_SECRET}"}

# For the beanstalkd drivers of Laravel and Symfony.
#beanstalk: {listen: "127.0.0.1:11300"}

# Who is told when something needs a person: webhook, dingtalk, wecom, feishu or slack.
#alerts:
#  - {type: webhook, url: "https://ops.example/hook"}

# Bulk inserts into a table of yours.
#collectors:
#  - name: calls
#    sink:
#      url: "mysql://bida:${DB_PASSWORD}@127.0.0.1/shop"
#      table: call_log
#      columns: {mailno: /mailno, ring_time: /ringTime}
