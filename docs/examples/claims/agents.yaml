# Who may do what to a claim. Each agent is shown its part, and each reply is held to its rules.
agents:
  intake:
    read: ["*"]
    write: ["claimant", "status", "items:append", "total", "notes:append"]
    mask: &private {"**.ssn": {last: 4}, "claimant.account": all}
    rules:
      - &forwards {at: status, steps: {new: [triaged], triaged: [adjusted, rejected], adjusted: [paid]}}
      - &adds_up {at: total, equals: {sum: "items[*].amount"}}
      - &signed {at: "notes[*].author", one_of: [$agent], required: true}

  adjuster:
    read: ["claimant.name", "status", "total", "notes", "items"]
    write: ["status", "total", "notes:append", "items[assignee=$agent]", "!items[approved=true]"]
    rules: [*forwards, *adds_up, *signed]

  payer:
    vars: {limit: 5000}
    read: ["*"]
    write: ["status", "payout", "notes:append"]
    mask: *private
    depends_on: ["items[*].amount", "items[*].approved"]
    rules:
      - *forwards
      - *signed
      - {at: payout, min: 0, max: {sum: "items[approved=true].amount"}}
      - {at: payout, max: $limit, else: ask, message: A payout over 5000 needs a person.}
