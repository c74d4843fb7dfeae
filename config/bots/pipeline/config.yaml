name: pipeline
description: >-
  Turns customer feedback into a report, which a person approves before it is published.
  Try "The teapot is lovely. Shipping was slow. The lid arrived broken."

approvals:
  approvers: ["local:lead"]

state_schema:
  comments: "Array<String> - One sentence each"
  moods: "Array<String> - The mood of each comment, in order"
  findings: {type: array, merge: append, description: What the parallel analyses found}
  report: {type: string, required: true}

graph:
  nodes:
    - {name: split, handler: "handlers::split"}
    - {name: size, handler: "handlers::measure_size"}
    - {name: topics, handler: "handlers::find_topics"}
    - {name: moods, batch: {node: "handlers::rate_mood", over: comments, into: moods, concurrency: 4}}
    - {name: report, handler: "handlers::write_report", join: all}
    - {name: review, approval: {ask: "Publish this report? {report}"}}
    - {name: publish, say: "Published: {report}"}
  edges:
    - {from: START, to: split}
    - {from: split, to: [size, topics, moods]}
    - {from: [size, topics, moods], to: report}
    - {from: report, to: review}
    - {from: review, to: publish, action: approve}
    - {from: publish, to: END}
