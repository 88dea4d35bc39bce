<?xpacket begin=""?><x:xmpmeta><rdf:RDF>
<rdf:Description tiff:Orientation="6" tiff:ImageWidth="64" exif:FocalLengthIn35mmFilm="24"
 drone-dji:CalibratedFocalLength="50.5" drone-dji:CalibratedOpticalCenterX="32" drone-dji:DewarpData="1,2"/>
<rdf:Description GPano:ProjectionType="equirectangular">
<GPano:CroppedAreaLeftPixels>10</GPano:CroppedAreaLeftPixels>
<GPano:CroppedAreaTopPixels>5</GPano:CroppedAreaTopPixels>
<GPano:CroppedAreaImageWidthPixels>64</GPano:CroppedAreaImageWidthPixels>
<GPano:CroppedAreaImageHeightPixels>48</GPano:CroppedAreaImageHeightPixels>
<GPano:FullPanoWidthPixels>200</GPano:FullPanoWidthPixels>
<GPano:FullPanoHeightPixels>100</GPano:FullPanoHeightPixels>
</rdf:Description></rdf:RDF></x:xmpmeta><?xpacket end="w"?>
