apiVersion: apps/v1
kind: Deployment
metadata: {name: assay}
spec:
  template:
    spec:
      # The pod makes user, mount and PID namespaces for each cell and mounts a fresh /proc in them. The
      # runtime's profiles forbid that; cells get Assay's stricter filter. It still has no capability,
      # and its users are not the node's.
      hostUsers: false
      securityContext:
        seccompProfile: {type: Unconfined}
        appArmorProfile: {type: Unconfined}
      containers:
        - name: assay
          envFrom:
            - configMapRef: {name: assay-settings, optional: true}
            - secretRef: {name: assay-packages, optional: true}
          env:
            - {name: ASSAY_SANDBOX, value: native}
          securityContext: {procMount: Unmasked}
          # One execution a core, each of two cells of up to 1 GiB.
          resources:
            requests: {cpu: "2", memory: 2Gi}
            limits: {cpu: "2", memory: 6Gi}
      volumes:
        - name: certs
          secret: {secretName: assay-sandbox-certs}
