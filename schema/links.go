package schema

// Link is all that the workloads of pods depend on of one pod or owner. It stands in for that object in an Index.
type Link struct {
	Kind, OwnerKind, InferredKind                 Kind
	Namespace, Name, UID, OwnerName, InferredName string
}

// Link returns the object's.
func (o *Object) Link() Link {
	return Link{o.Kind, o.owner.kind, o.inferredOwner.kind, o.Namespace, o.Name, o.UID, o.owner.name, o.inferredOwner.name}
}

// AddLink is Add for an Index that settles only the table pods.
func (ix *Index) AddLink(l Link) {
	ix.start()
	ix.owners.add(&Object{Kind: l.Kind, Namespace: l.Namespace, Name: l.Name, owner: owner{l.OwnerKind, l.OwnerName}, inferredOwner: owner{l.InferredKind, l.InferredName}})
}

// WorkloadOf returns the kind and the name of a pod's workload.
func (ix *Index) WorkloadOf(pod Link) [2]string {
	top := ix.owners.workloadOf(reference{pod.Namespace, owner{podKind, pod.Name}}, owner{pod.OwnerKind, pod.OwnerName})
	return [2]string{top.kind.Name, top.name}
}
