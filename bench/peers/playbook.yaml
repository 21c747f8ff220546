# The job with Ansible's kubernetes.core.
- hosts: localhost
  gather_facts: false
  tasks:
    - kubernetes.core.k8s_info: { kind: Node, label_selectors: ["{{ selector }}"] }
      register: nodes
    - kubernetes.core.k8s:
        state: patched
        kind: Node
        name: "{{ item }}"
        definition: { metadata: { labels: "{{ labels }}", annotations: "{{ annotations }}" } }
      loop: "{{ nodes.resources | map(attribute='metadata.name') }}"
    - kubernetes.core.k8s_taint: { name: "{{ item }}", taints: ["{{ taint }}"] }
      loop: "{{ nodes.resources | map(attribute='metadata.name') }}"
