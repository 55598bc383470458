#!/bin/bash
# One connection to the store, on standard input and output. Each GET is noted in /root/requests,
# and waits while /root/held has a part of it. Only text that ends with a line break gets through.
while IFS= read -r line; do
  if [[ $line == 'GET '* ]]; then
    echo "$line" >> /root/requests
    while grep -qFf /root/held <<< "$line"; do sleep 0.5; done
  fi
  printf '%s\n' "$line"
done | socat - TCP:127.0.0.1:8333
