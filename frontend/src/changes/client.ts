import { createClient } from "@connectrpc/connect";
import { ChangesService } from "../gen/host/api/apipb/changes_pb";
import { platform } from "../host/client";

export const changesClient = createClient(ChangesService, platform.transport);
