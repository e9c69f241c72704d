import type { ComponentProps } from "react";
import { Select } from "../design/Select";
import { useModels } from "../models/store";

type Props = Omit<ComponentProps<"select">, "onChange"> & {
  value: string;
  /** What it means to choose none. */
  none: string;
  onChange: (model: string) => void;
};

export function ModelSelect({ value, none, onChange, ...rest }: Props) {
  const catalog = useModels((state) => state.catalog);
  const enabled = catalog?.models.map(({ ref }) => ref) ?? [];
  return (
    <div className="flex max-w-64 *:max-w-full *:*:min-w-0">
      <Select value={value} onChange={(event) => onChange(event.target.value)} {...rest}>
        <option value="">{none}</option>
        {value && !enabled.includes(value) && <option value={value}>{value} (not enabled)</option>}
        {enabled.map((ref) => (
          <option key={ref}>{ref}</option>
        ))}
      </Select>
    </div>
  );
}
