import { RewindAction, type RewoundFile } from "../gen/sdk/pb/checkpoint_pb";
import { type PlannedFile, PlannedFiles } from "../tools/PlannedFiles";

const looks: Record<RewindAction, [word: string, ink: string]> = {
  [RewindAction.UNSPECIFIED]: ["", ""],
  [RewindAction.RESTORE]: ["Restore", "text-good"],
  [RewindAction.DELETE]: ["Delete", "text-bad"],
  [RewindAction.MERGE]: ["Merge", "text-blue"],
  [RewindAction.CONFLICT]: ["Conflict", "text-accent"],
  [RewindAction.SKIP]: ["Can't restore", "text-muted"],
};

export const isLeft = ({ action }: RewoundFile) =>
  action === RewindAction.CONFLICT || action === RewindAction.SKIP;

export function RewoundFiles({ files }: { files: RewoundFile[] }) {
  return <PlannedFiles files={files.map(planned)} />;
}

function planned({ path, action, why, diff, lost }: RewoundFile): PlannedFile {
  const [word, ink] = lost ? ["Lost", "text-bad"] : looks[action];
  const fate = action === RewindAction.CONFLICT ? " It is left alone, unless you overwrite conflicts." : "";
  return { path, word, ink, diff, why: why && `${why}.${fate}` };
}
