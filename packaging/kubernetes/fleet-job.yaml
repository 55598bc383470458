# Analyzes a fleet in an object store, in 8 shards. Replace the image's name; docs/fleet.md has the
# commands.
#
# The Secret `inquest-fleet` holds BUNDLES and RESULTS, two s3:// prefixes that end with a slash,
# and the AWS_ variables that reach the store.
apiVersion: batch/v1
kind: Job
metadata:
  name: inquest-fleet
spec:
  completionMode: Indexed
  completions: 8 # The same as in --shard.
  parallelism: 4
  backoffLimit: 8
  template:
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      containers:
        - name: shard
          image: IMAGE
          args:
            - fleet
            - $(BUNDLES)
            - --shard=$(JOB_COMPLETION_INDEX)/8
            - --output=$(RESULTS)$(JOB_COMPLETION_INDEX).jsonl
            - --jobs=2
            - --no-cache
          envFrom:
            - secretRef: {name: inquest-fleet}
          resources:
            requests: {cpu: 500m, memory: 256Mi}
            limits: {memory: 1Gi}
          securityContext:
            runAsNonRoot: true
            runAsUser: 65534 # On OpenShift, leave this line out.
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
            seccompProfile: {type: RuntimeDefault}
          volumeMounts:
            - {name: copies, mountPath: /tmp}
      volumes:
        - {name: copies, emptyDir: {}}
