export function Tabs<T extends string>({ tabs, current, onChange }: { tabs: readonly T[]; current: T; onChange: (tab: T) => void }) {
  return (
    <div className="tabs ruled" role="tablist">
      {tabs.map((tab) => (
        <button key={tab} type="button" role="tab" aria-selected={tab === current} onClick={() => onChange(tab)}>
          {tab}
        </button>
      ))}
    </div>
  );
}
