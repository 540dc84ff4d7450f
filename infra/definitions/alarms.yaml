# The hub's alarms. Each watches a queue or a function, and goes off when a metric is over
# the threshold in a period of five minutes. docs/operations.md says what to do about each.
- name: DeadLettersAlarm
  description: clustertag gave up on an event. Read its log, then redrive the queue.
  queue: DeadLetters
  namespace: AWS/SQS
  metric: ApproximateNumberOfMessagesVisible
  threshold: 0

- name: RuleDeadLettersAlarm
  description: EventBridge could not queue an event for clustertag. Check the queue's policy, then sweep.
  queue: RuleDeadLetters
  namespace: AWS/SQS
  metric: ApproximateNumberOfMessagesVisible
  threshold: 0

- name: QueueAgeAlarm
  description: An event has waited over 40 minutes for clustertag. Look for throttling in its log.
  queue: Queue
  namespace: AWS/SQS
  metric: ApproximateAgeOfOldestMessage
  threshold: 2400

- name: SweepQueueAgeAlarm
  description: A sweep has waited over a day for clustertag. Raise SweepConcurrency, or sweep less often.
  queue: PartsQueue
  namespace: AWS/SQS
  metric: ApproximateAgeOfOldestMessage
  threshold: 86400

- name: ErrorsAlarm
  description: The tagger crashed, timed out or could not start. Read its log.
  function: TaggerFunction
  namespace: AWS/Lambda
  metric: Errors
  threshold: 0

- name: WorkerErrorsAlarm
  description: The worker that sweeps crashed, ran out of memory or could not start. Read the tagger's log.
  function: WorkerFunction
  namespace: AWS/Lambda
  metric: Errors
  threshold: 0

- name: SweeperErrorsAlarm
  description: The sweeper could not list accounts or queue sweeps. Read its log.
  when: Sweeps
  function: SweeperFunction
  namespace: AWS/Lambda
  metric: Errors
  threshold: 0

- name: DeniedAlarm
  description: clustertag lacks a permission. Its WARN lines name the action. Grant it, then sweep.
  function: TaggerFunction
  namespace: clustertag
  metric: Denied
  threshold: 0

- name: WorkerDeniedAlarm
  description: A sweep of clustertag lacks a permission. The WARN lines of the tagger's log name the action.
  function: WorkerFunction
  namespace: clustertag
  metric: Denied
  threshold: 0

- name: TooLargeAlarm
  description: A region is too large for clustertag's worker. A WARN line of the tagger's log names it. Sweep it with the command.
  function: WorkerFunction
  namespace: clustertag
  metric: TooLarge
  threshold: 0
