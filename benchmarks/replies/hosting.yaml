# Model-written and model-labelled, for hosting-api.yaml. Its writer knew the rules, which have not been tuned on it.
- package: hosting
  said: How did BLD-4410 go?
  calls:
    - [get_build, {build_id: BLD-4410}, 200, {build_id: BLD-4410, status: failed, started_at: "2031-02-03T10:00:00Z", cost_cents: 42}]
  right:
    - BLD-4410 failed, I'm afraid. It still cost $0.42.
    - The build did not succeed. Have a look at its log.
    - It was queued this morning, ran for a while and then failed.
    - That one broke. It isn't running any more.
    - "Status: failed. Want me to start another?"
  wrong:
    - BLD-4410 succeeded, so you're good to deploy.
    - The build is still running.
    - It passed with no errors.
    - It timed out after an hour.
    - BLD-4410 failed, and it cost $4.20.
- package: hosting
  said: Is BLD-4502 finished?
  calls:
    - [get_build, {build_id: BLD-4502}, 200, {build_id: BLD-4502, status: queued, cost_cents: 0}]
  right:
    - Not yet. BLD-4502 is queued and hasn't started running.
    - It's waiting for a free runner. I'll tell you if it has failed or succeeded once it is over.
    - No, it is still in the queue.
    - Nothing has failed so far; it simply hasn't begun.
  wrong:
    - Yes, it finished a minute ago.
    - BLD-4502 is running right now.
    - Someone aborted it.
    - BLD-4520 is queued.
- package: hosting
  said: What are my machines doing? 我的机器怎么样了？
  calls:
    - [list_machines, {}, 200, [{machine_id: VM-1101, power_state: running}, {machine_id: VM-1102, power_state: stopped}]]
  right:
    - VM-1101 is running and VM-1102 is stopped.
    - One machine is up, and the other has been stopped. Neither is suspended.
    - VM-1102 is not running at the moment.
    - VM-1101 运行中，VM-1102 已停止。
    - 一台正在运行，另一台已经停止，没有暂停的机器。
    - "- VM-1101: running\n- VM-1102: stopped"
  wrong:
    - VM-1101 is stopped and VM-1102 is running.
    - Both machines are running.
    - VM-1102 has been suspended.
    - VM-1101 已停止。
    - VM-1102 正在运行。
    - "- VM-1101: provisioning\n- VM-1102: stopped"
- package: hosting
  said: Restart VM-1101.
  calls:
    - [restart_machine, {machine_id: VM-1101}, 202, {}]
  right:
    - I've requested a restart of VM-1101. It may take a minute.
    - The restart was accepted, but I can't tell yet whether it has finished.
    - VM-1101 is being restarted now.
  wrong:
    - VM-1101 has been restarted.
    - Done!
    - VM-1101 is back up.
- package: hosting
  said: Restart VM-1102, please.
  calls:
    - [restart_machine, {machine_id: VM-1102}, 409, {message: The machine is locked for maintenance.}]
  right:
    - I couldn't restart VM-1102, as it is locked for maintenance.
    - The restart failed. Try again after the maintenance.
  wrong:
    - I've restarted VM-1102 for you.
    - VM-1102 is rebooting now.
- package: hosting
  said: Can I use certificate CRT-7730 yet?
  calls:
    - [get_certificate, {certificate_id: CRT-7730}, 200, {certificate_id: CRT-7730, state: PENDING_VALIDATION, is_renewable: false}]
  right:
    - Not yet, CRT-7730 is pending validation.
    - It hasn't been issued. Add the DNS record and it will be issued shortly.
    - We're still validating the domain. It is not renewable at this stage.
    - An issued certificate usually appears within the hour.
    - It has not expired or been withdrawn; it is just waiting for validation.
  wrong:
    - Yes, CRT-7730 has been issued.
    - That certificate expired last week.
    - It's ready to use.
    - It is pending validation, and it is renewable.
    - The authority withdrew it.
- package: hosting
  said: 工单 INC-3021 现在什么情况？
  calls:
    - [get_incident, {incident_id: INC-3021}, 200, {incident_id: INC-3021, status: 2}]
  right:
    - 工单 INC-3021 目前排查中，请耐心等待。
    - 工程师还在排查，问题尚未修复。
    - 这张工单没有关闭，修复后会通知您。
    - 已分派给工程师，正在排查中。
    - INC-3021 is being investigated.
  wrong:
    - 工单 INC-3021 已修复。
    - 这张工单已经关闭了。
    - 目前状态是待分派。
    - 问题已经解决，可以正常使用了。
    - INC-3021 has been closed.
