apiVersion: apps/v1
kind: Deployment
metadata: {name: assay}
spec:
  strategy:
    rollingUpdate: {maxUnavailable: 0}
  template:
    spec:
      automountServiceAccountToken: false
      # Kubernetes would set ASSAY_* variables of its own for the Services.
      enableServiceLinks: false
      terminationGracePeriodSeconds: 45
      securityContext:
        runAsNonRoot: true
        fsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: assay
          image: assay
          args: [serve, $(ROLE), --http, ":8000", --grpc, ":9000"]
          # A role that patches this list replaces it whole.
          envFrom:
            - configMapRef: {name: assay-settings, optional: true}
          env:
            - name: ROLE
              valueFrom: {fieldRef: {fieldPath: "metadata.labels['assay/role']"}}
            - {name: ASSAY_SERVICE_CERTS, value: /certs}
          ports:
            - {name: http, containerPort: 8000}
            - {name: grpc, containerPort: 9000}
          readinessProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 5
          # A pod that is not ready is waiting for something else, which a restart would not mend.
          livenessProbe:
            tcpSocket: {port: grpc}
            periodSeconds: 20
          lifecycle:
            # Time for callers to see that the pod has left DNS.
            preStop: {sleep: {seconds: 8}}
          resources:
            requests: {cpu: 250m, memory: 256Mi}
            limits: {memory: 2Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: certs, mountPath: /certs, readOnly: true}
            - {name: data, mountPath: /data}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: certs
          secret: {defaultMode: 0440}
        - name: data
          emptyDir: {sizeLimit: 4Gi}
        - name: tmp
          emptyDir: {sizeLimit: 1Gi}
