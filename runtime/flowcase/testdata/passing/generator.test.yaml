type: GenerateFlowFile
properties: {Custom Text: "${now():format('yyyy-MM-dd HH:mm:ss', 'UTC')}"}
cases:
  - name: fires once a step
    steps:
      - expect: {success: ["2026-01-01 00:00:00"]}
      - expect: {success: ["2026-01-01 00:00:00"]}
  - name: keeps its period
    clock: 2030-05-06T07:00:00Z
    settings: {schedule: 1 min}
    advance: 2 min
    expect: {success: ["2030-05-06 07:00:00", "2030-05-06 07:01:00", "2030-05-06 07:02:00"]}
  - name: keeps its cron schedule
    settings: {schedule: {cron: "0 30 6 * * ?", timeZone: UTC}}
    advance: 2 days
    expect: {success: ["2026-01-01 06:30:00", "2026-01-02 06:30:00"]}
  - name: fires once a second without a period
    settings: {schedule: 0 sec}
    advance: 1 min
    expect: {success: [{repeat: 61}]}
