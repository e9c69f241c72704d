import { ChangesService } from "../gen/host/api/apipb/changes_pb";
import { clientOf } from "../host/client";

export const changesClient = clientOf(ChangesService);
