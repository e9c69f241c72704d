import { PluginService } from "../gen/host/api/apipb/plugins_pb";
import { clientOf } from "../host/client";

export const plugins = clientOf(PluginService);
