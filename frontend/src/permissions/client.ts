import { createClient } from "@connectrpc/connect";
import { ProcessService } from "../gen/host/api/apipb/processes_pb";
import { platform } from "../host/client";

export const processClient = createClient(ProcessService, platform.transport);
