events:
  - {queue: default, types: [message.failed, parcel.changed]}
