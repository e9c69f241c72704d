import { createClient } from "@connectrpc/connect";
import { SkepService } from "../gen/host/api/apipb/api_pb";
import { browserPlatform } from "./browser";
import { windowPlatform } from "./window";

export const platform = windowPlatform() ?? browserPlatform();

export const client = createClient(SkepService, platform.transport);
