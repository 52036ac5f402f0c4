# Dask's settings for `preclean replay --cluster`. Name this file in DASK_CONFIG on the scheduler,
# on each worker and where you run the command. See docs/scaling.md.
distributed:
  admin:
    low-level-log-length: 0  # or the last thousand messages, with their mail, stay in memory
  comm:
    # Whoever can connect can run code on the workers, so each side must show a certificate.
    require-encryption: true
    tls:
      ca-file: /etc/preclean/dask/ca.pem
      # Each file holds a private key and its certificate.
      scheduler:
        cert: /etc/preclean/dask/node.pem
      worker:
        cert: /etc/preclean/dask/node.pem
      client:
        cert: /etc/preclean/dask/node.pem
  scheduler:
    http:
      routes: []  # these pages ask for no certificate
  worker:
    http:
      routes: []
    memory:  # never write mail to a worker's disk
      target: false
      spill: false
