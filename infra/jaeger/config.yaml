# Jaeger on loopback, with its traces in memory. start.mjs sets the ports.
service:
  extensions: [jaeger_storage, jaeger_query]
  pipelines:
    traces:
      receivers: [otlp]
      exporters: [jaeger_storage_exporter]
  telemetry:
    metrics: { level: none }
    logs: { level: warn }

extensions:
  jaeger_storage:
    backends:
      memory:
        memory: { max_traces: 100000 }
  jaeger_query:
    storage: { traces: memory }
    http: { endpoint: "127.0.0.1:${env:JAEGER_QUERY_PORT}" }
    grpc: { endpoint: "127.0.0.1:0" }

receivers:
  otlp:
    protocols:
      http: { endpoint: "127.0.0.1:${env:JAEGER_OTLP_PORT}" }

exporters:
  jaeger_storage_exporter: { trace_storage: memory }
