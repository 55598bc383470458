runtime-endpoint: unix:///run/crio/crio.sock
timeout: 30
