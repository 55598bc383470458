#!/bin/bash
# Serves /root/bundles as s3://fleet/bundles/ from SeaweedFS, in a node. Pods reach it through
# gate.sh, as http://s3:9000 in the cluster's DNS. The node also has https://localhost:8443.
set -euo pipefail
cd /root
address=$1

jq -n '{identities: [{name: "lab", actions: ["Admin"],
  credentials: [{accessKey: env.AWS_ACCESS_KEY_ID, secretKey: env.AWS_SECRET_ACCESS_KEY}]}]}' > s3.json
openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=store -keyout s3.key -out s3.crt \
  -addext subjectAltName=DNS:localhost -addext basicConstraints=CA:FALSE
mkdir /var/weed
touch held requests

systemd-run --unit weed weed server -ip 127.0.0.1 -dir /var/weed -master.volumeSizeLimitMB 64 -volume.max 20 \
  -s3 -s3.config /root/s3.json -s3.port.https 8443 -s3.cert.file /root/s3.crt -s3.key.file /root/s3.key
systemd-run socat TCP-LISTEN:9000,fork 'EXEC:bash /root/gate.sh'
ip address add 10.96.0.10 dev lo
systemd-run dnsmasq --no-daemon --no-resolv --bind-interfaces --listen-address 10.96.0.10 \
  --local '/#/' --host-record "s3.default.svc.cluster.local,$address"

# shellcheck disable=SC2046 # The names have no spaces.
curl --silent --show-error --fail --retry 60 --retry-delay 2 --retry-all-errors --max-time 60 \
  $(find bundles -type f -printf '--upload-file %p 127.0.0.1:8888/buckets/fleet/%p ')
