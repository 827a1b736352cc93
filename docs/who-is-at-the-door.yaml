blueprint:
  name: Who is at the door
  description: >
    Tells a phone who edgeface sees, with the picture of that very visit. Pictures need
    `snapshots = true` in edgeface's config. The last 16 are kept in the media folder.
  domain: automation
  input:
    events:
      name: Event entity
      selector:
        entity:
          filter: {integration: mqtt, domain: event}
    snapshot:
      name: Snapshot entity
      default: ""
      selector:
        entity:
          filter: {integration: mqtt, domain: image}
    notify:
      name: Notify action
      description: Such as notify.mobile_app_pixel
      selector:
        text:
    about:
      name: Tell me about
      default: [identified, unknown]
      selector:
        select:
          multiple: true
          options:
            - {value: identified, label: Members}
            - {value: unknown, label: Strangers}
    media_folder:
      name: Home Assistant's local media folder
      default: /media
      selector:
        text:

mode: parallel
triggers:
  - trigger: state
    entity_id: !input events
variables:
  about: !input about
  snapshot: !input snapshot
  media_folder: !input media_folder
conditions:
  # An entity that comes back from being unavailable shows its last event again.
  - "{{ trigger.from_state is not none and trigger.to_state is not none }}"
  - "{{ trigger.from_state.state != 'unavailable' and trigger.to_state.state != 'unavailable' }}"
  - "{{ trigger.to_state.attributes.event_type in about }}"
actions:
  - variables:
      seen: "{{ dict(trigger.to_state.attributes) }}"
      file: "edgeface/{{ seen.device }}-{{ seen.visit[-1] }}.jpg"
      # The picture is sent before its event. If the entity holds another visit's, none is shown.
      has_picture: "{{ snapshot != '' and state_attr(snapshot, 'visit') == seen.visit }}"
  - if: "{{ has_picture }}"
    then:
      - action: image.snapshot
        target:
          entity_id: "{{ snapshot }}"
        data:
          filename: "{{ media_folder }}/{{ file }}"
  - action: !input notify
    data:
      message: "{{ seen.name | default('Someone unknown') }} is at {{ seen.device }}"
      data: >
        {{ {'tag': seen.visit, 'image': '/media/local/' ~ file} if has_picture else {'tag': seen.visit} }}
