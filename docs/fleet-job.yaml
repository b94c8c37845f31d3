# One fleet run in 16 shards, and its merge. docs/fleet.md says how to start them.
#
# They need:
#   an image with locard on its PATH, CA certificates and a shell
#   the ConfigMap locard-fleet, with the files sources and allowed_signers, and the value run
#   the Secret locard-registry, of type kubernetes.io/dockerconfigjson, for an account that can only pull
#   the claim locard-fleet, which every pod can write at once (ReadWriteMany)
apiVersion: batch/v1
kind: Job
metadata:
  name: locard-fleet-shards
  labels: {app: locard-fleet, step: shards}
spec:
  completionMode: Indexed
  completions: 16 # keep SHARDS equal to this
  parallelism: 16
  backoffLimitPerIndex: 3
  activeDeadlineSeconds: 21600
  podReplacementPolicy: Failed
  podFailurePolicy:
    rules:
      - action: Ignore # a drained node does not use up a retry
        onPodConditions: [{type: DisruptionTarget, status: "True"}]
  template:
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        fsGroup: 65532
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: shard
          image: registry.example.org/tools/locard:0.1.0
          command: [sh, -c]
          args:
            - |
              out=$REPORTS/$RUN/shard-$JOB_COMPLETION_INDEX
              set -- --sources "$CONFIG/sources" --signers "$CONFIG/allowed_signers"
              if [ -e "$REPORTS/latest" ]; then set -- "$@" --previous "$REPORTS/latest"; fi
              locard fleet "$@" --label "$RUN" --shard "$JOB_COMPLETION_INDEX/$SHARDS" --jobs 4 --out-dir "$out"
              # A damaged case is a result, which the merge reports. Only an unfinished shard is retried.
              [ -e "$out/fleet.json" ] && [ ! -e "$out/UNFINISHED" ]
          env:
            - {name: SHARDS, value: "16"}
            - {name: RUN, valueFrom: {configMapKeyRef: {name: locard-fleet, key: run}}}
            - {name: REPORTS, value: /reports}
            - {name: CONFIG, value: /config}
            - {name: DOCKER_CONFIG, value: /docker}
          resources:
            requests: {cpu: "2", memory: 2Gi, ephemeral-storage: 2Gi}
            limits: {memory: 4Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: reports, mountPath: /reports}
            - {name: config, mountPath: /config, readOnly: true}
            - {name: docker, mountPath: /docker, readOnly: true}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: reports, persistentVolumeClaim: {claimName: locard-fleet}}
        - {name: config, configMap: {name: locard-fleet}}
        - name: docker
          secret:
            secretName: locard-registry
            items: [{key: .dockerconfigjson, path: config.json}]
        - {name: tmp, emptyDir: {}}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: locard-fleet-merge
  labels: {app: locard-fleet, step: merge}
spec:
  backoffLimit: 2
  podFailurePolicy:
    rules:
      - action: FailJob # Locard's own exit codes would be the same again
        onExitCodes: {operator: In, values: [1, 2, 3]}
  template:
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        fsGroup: 65532
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: merge
          image: registry.example.org/tools/locard:0.1.0
          command: [sh, -c]
          args:
            - |
              cd "$REPORTS" || exit 2
              locard fleet merge "$RUN"/shard-* --out-dir "$RUN/fleet"
              status=$?
              if [ -e "$RUN/fleet/fleet.json" ]; then ln -sfn "$RUN/fleet" latest; fi
              exit $status
          env:
            - {name: RUN, valueFrom: {configMapKeyRef: {name: locard-fleet, key: run}}}
            - {name: REPORTS, value: /reports}
          resources:
            requests: {cpu: "1", memory: 2Gi}
            limits: {memory: 4Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: reports, mountPath: /reports}
      volumes:
        - {name: reports, persistentVolumeClaim: {claimName: locard-fleet}}
