writer:
  read: ["*", "!source.phone"]
  write: ["article"]
editor:
  read: ["article", "status"]
  write: ["article:update", "status"]
