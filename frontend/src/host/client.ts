import type { DescService } from "@bufbuild/protobuf";
import { createClient } from "@connectrpc/connect";
import { SkepService } from "../gen/host/api/apipb/api_pb";
import { browserPlatform } from "./browser";
import { lazily } from "./lazily";
import { windowPlatform } from "./window";

export const platform = windowPlatform() ?? browserPlatform();

export const clientOf = <Service extends DescService>(service: Service) =>
  lazily(() => createClient(service, platform.transport));

export const client = clientOf(SkepService);
