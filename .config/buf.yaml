version: v2
modules:
  - path: .
    includes: [sdk/pb, host/api/apipb]
lint:
  use: [STANDARD]
  # Each .proto file sits beside its Go package.
  except: [PACKAGE_DIRECTORY_MATCH]
