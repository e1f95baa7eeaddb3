# Three workers for one table. Build an image that has skep on its PATH, and put librdkafka's
# settings under the key kafka.conf of the secret skep-kafka.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: skep-events
spec:
  replicas: 3
  selector:
    matchLabels: {app: skep-events}
  template:
    metadata:
      labels: {app: skep-events}
      annotations: {prometheus.io/scrape: "true", prometheus.io/port: "9464"}
    spec:
      # SIGTERM commits what has been read. A kill after this long loses nothing either.
      terminationGracePeriodSeconds: 120
      containers:
        - name: ingest
          image: skep
          command: [skep, ingest, shop.events]
          args:
            - --metastore=thrift://metastore:9083
            - --brokers=kafka:9092
            - --topic=events
            - -F
            - /etc/skep/kafka.conf
            - --derive=dt={ts:yyyy-MM-dd}
            - --timezone=UTC
            - --complete-after=1h
            - --bad-records=reject
            - --memory=1GiB
            - --threads=2
            - --metrics=0.0.0.0:9464
          ports:
            - {name: metrics, containerPort: 9464}
          # Not a liveness probe: a restart does not end an outage.
          readinessProbe:
            httpGet: {path: /health, port: metrics}
          resources:
            requests: {cpu: "2", memory: 1536Mi}
            limits: {memory: 1536Mi}
          volumeMounts:
            - {name: kafka, mountPath: /etc/skep, readOnly: true}
            - {name: spool, mountPath: /tmp}
      volumes:
        - {name: kafka, secret: {secretName: skep-kafka}}
        - {name: spool, emptyDir: {}}
