export function ShowAll({ onClick }: { onClick: () => void }) {
  return (
    <button
      type="button"
      aria-expanded={false}
      onClick={onClick}
      className="block h-7 w-full px-3 text-left text-muted text-xs -outline-offset-2 hover:bg-hover hover:text-ink"
    >
      Show all
    </button>
  );
}
