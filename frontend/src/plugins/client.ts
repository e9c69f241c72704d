import { createClient } from "@connectrpc/connect";
import { PluginService } from "../gen/host/api/apipb/plugins_pb";
import { platform } from "../host/client";

export const plugins = createClient(PluginService, platform.transport);
