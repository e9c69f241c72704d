version: v2
plugins:
  - local: [go, tool, protoc-gen-go]
    out: .
    opt: paths=source_relative
  - local: [go, tool, protoc-gen-go-grpc]
    out: .
    opt: paths=source_relative
    types: [skep.v1]
  - local: [go, tool, protoc-gen-connect-go]
    out: .
    opt: [paths=source_relative, simple, package_suffix]
    types: [skep.api.v1]
  - local: frontend/node_modules/.bin/protoc-gen-es
    out: frontend/src/gen
    opt: target=ts
